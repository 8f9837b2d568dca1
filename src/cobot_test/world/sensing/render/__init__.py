"""A compiled renderer of triangle meshes. It needs no OpenGL."""

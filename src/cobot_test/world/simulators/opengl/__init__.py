"""MuJoCo's OpenGL camera, for shadows, textures and a mesh of a person."""

"""A system under test in any language, as a ZeroMQ server."""

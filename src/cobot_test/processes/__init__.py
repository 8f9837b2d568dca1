"""Child processes, servers and interrupts."""

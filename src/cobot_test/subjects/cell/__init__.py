"""The collaborative cell: an arm and a person reach for the same box, under a camera."""

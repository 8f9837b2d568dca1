"""Running jobs on subjects, in local processes or on Ray."""

"""Lane keeping: a car and its driver, on roads made from control points."""

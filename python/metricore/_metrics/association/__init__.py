"""The parts of `metricore.association`."""

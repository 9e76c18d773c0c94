"""The parts of `metricore.stats`."""

"""The parts of `metricore.detection`."""

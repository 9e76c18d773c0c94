"""`Accumulator`: the engine's states, fed by the user."""

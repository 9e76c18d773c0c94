"""The accelerator puts this folder on the ``PYTHONPATH`` of the processes that it starts."""

"""What every layer uses: errors, settings, containers, labels and classes, and `Table`."""

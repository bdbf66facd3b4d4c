"""hutch inside other frameworks. Each module needs the extra of its name, such as `hutch[temporal]`."""

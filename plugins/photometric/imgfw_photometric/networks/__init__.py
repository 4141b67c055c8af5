"""The networks. Importing a module here loads torch."""

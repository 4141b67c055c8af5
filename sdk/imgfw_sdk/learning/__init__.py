"""Training and inference, shared by all plugins. Every module here but `settings` loads torch."""

"""A project's state: its charter and plans, its handoff, journals and checkpoints."""

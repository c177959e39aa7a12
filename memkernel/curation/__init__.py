"""Plans, forgetting and evaluation."""

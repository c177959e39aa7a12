"""Learning from captured turns: proposals, session records, reuse, failures and fixes."""

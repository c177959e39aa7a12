"""Plans, erasure and receipts."""

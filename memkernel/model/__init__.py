"""Plain data: records, filters, times, errors, and how they are shown."""

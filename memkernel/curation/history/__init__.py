"""What changed and when: a diff between two times, and a timeline."""

"""What `import asc` gives."""

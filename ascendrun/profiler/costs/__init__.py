"""What one instruction costs."""

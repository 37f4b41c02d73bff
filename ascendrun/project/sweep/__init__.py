"""What a sweep needs to know of a project: the calls that its files show, and sensible values for its inputs."""

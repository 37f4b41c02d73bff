"""The classes of the API: pipes, queues, buffers, pools and lists of tensors."""

"""What happens before what: within a core, between cores, and without the kernel asking."""

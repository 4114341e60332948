"""The store under kills, full disks, many processes and many updates."""

"""What the blocks are fitted against, and how well it is predicted."""

"""The compiled inner loops. They allocate nothing and check no shapes: call them through Chain."""

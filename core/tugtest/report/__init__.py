"""Private: findings, figures, tables and exports, made from stored rows."""

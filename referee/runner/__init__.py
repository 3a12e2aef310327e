"""The jobs that start bots: leagues and duels, checks, reruns and friendly games."""

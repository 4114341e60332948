"""The Perl side: what the library holds, recording its calls, and replaying cases with coverage."""

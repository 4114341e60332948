"""LangGraph agents over the knowledge base."""

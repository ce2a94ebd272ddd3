grammar_sources = []

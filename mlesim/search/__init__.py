"""`ShortlistCV`: from scikit-learn candidates to a shortlist and a claim."""

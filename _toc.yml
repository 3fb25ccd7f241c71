format: jb-book
root: index
parts:
  - caption: The study
    chapters:
      - file: introduction
      - file: notebooks/setup
      - file: notebooks/model_performance
        title: Model performance
      - file: notebooks/estimation
        title: Estimation
      - file: notebooks/test_decisions
        title: Test decisions
      - file: notebooks/further_results
      - file: notebooks/summary
  - caption: Beyond the original
    chapters:
      - file: notebooks/replication
      - file: notebooks/guarantee
      - file: notebooks/open_questions
      - file: notebooks/real_data
  - caption: Your own models
    chapters:
      - file: notebooks/own_models
        title: From a search to a claim
      - file: notebooks/diagnostic_test
      - file: notebooks/ranking
  - caption: Background
    chapters:
      - file: notebooks/resampling
      - file: notebooks/leakage
      - file: notebooks/bias_variance
      - file: notebooks/leaderboards
  - caption: Manual
    chapters:
      - file: manual/rerunning
      - file: notebooks/own_study
      - file: manual/predictions
      - file: manual/metrics
      - file: manual/command_line
      - file: manual/api
      - file: manual/data
      - file: notebooks/speed
      - file: manual/glossary
      - file: manual/references

"""The segment methods, as scikit-learn clusterers on a numeric matrix without gaps."""

"""The engine's messages name flags of the command line. This gives them Python's words."""

import re

_PHRASES = {
    r"--type ([^`=]+?)=(categorical|count)": r"column_types={'\1': '\2'}",
    r"pass it to --missing": "replace it with NaN",
    r"or --ignore the column( \(delete a row.*\))?": "or list the column in ignore",
    r"pass --(?:id|truth) (.+)\.$": r"pass ignore=['\1'].",
    r"pass --weights (.+)\.$": r"pass sample_weight='\1'.",
    r"--gaps-as-level": "gaps_as_level=True",
    r"the file leaves unclear; pass --decimal , or --decimal \.": "is unclear; convert the column to numbers",
    r", or see --delimiter|; give a line of column names, .*": "",
    r"Identifiers go into the assignments; --type fits one instead": "To fit one, name it in --type",
    r"fit again with --model": "fit and save again",
    r"every weight is 0": "every weight is zero",
    r"--covariance (full|diag|spherical|tied)\b": r"covariance_type='\1'",
    r"--method (fab|paper|em)\b": r"method='\1'",
    r"--(tol|folds) (\d+)": r"\1=\2",
}
_RENAMED = {
    "components": "n_components",
    "covariance": "covariance_type",
    "restarts": "n_init",
    "seed": "random_state",
    "threads": "n_threads",
    "type": "column_types",
    "weights": "sample_weight",
}
# What stands between backticks comes from the user's table.
_FLAG_OR_QUOTE = re.compile(r"`[^`]*`|(?<![\w-])--([a-z]+(?:-[a-z]+)*)")


def translate(message: str) -> str:
    for phrase, replacement in _PHRASES.items():
        message = re.sub(phrase, replacement, message)
    return _FLAG_OR_QUOTE.sub(_keyword, message)


def _keyword(match: re.Match[str]) -> str:
    flag = match[1]
    return match[0] if flag is None else _RENAMED.get(flag, flag.replace("-", "_"))

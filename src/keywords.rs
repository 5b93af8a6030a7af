/// Gives an option's enum its words, through `Display` and `FromStr`.
macro_rules! keywords {
    ($name:ident, $option:literal, $($variant:ident = $word:literal),+) => {
        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(match self { $(Self::$variant => $word),+ })
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::Error;

            fn from_str(word: &str) -> $crate::Result<Self> {
                match word {
                    $($word => Ok(Self::$variant),)+
                    _ => Err($crate::Error::option(
                        $option,
                        format!("`{word}` is not one of {}", [$($word),+].join(", ")),
                    )),
                }
            }
        }
    };
}

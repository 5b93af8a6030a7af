/// Gives an enum its words, through `Display`. That of an option, whose `Setting` follows its name, gets
/// `FromStr` too.
macro_rules! keywords {
    ($name:ident, $($variant:ident = $word:literal),+) => {
        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(match self { $(Self::$variant => $word),+ })
            }
        }
    };
    ($name:ident, Setting::$setting:ident, $($variant:ident = $word:literal),+) => {
        keywords!($name, $($variant = $word),+);

        impl std::str::FromStr for $name {
            type Err = $crate::Error;

            fn from_str(word: &str) -> $crate::Result<Self> {
                match word {
                    $($word => Ok(Self::$variant),)+
                    _ => Err($crate::Error::option(
                        $crate::message::Setting::$setting,
                        format!("`{word}` is not one of {}", [$($word),+].join(", ")),
                    )),
                }
            }
        }
    };
}

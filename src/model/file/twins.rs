/// Converts both ways between a type and its frozen twin in one format, for as long as they have the same shape.
macro_rules! twins {
    ($format:ident struct $ours:ident, $frozen:ident: $($field:ident),+) => {
        twins!(@struct $ours => $format::$frozen: $($field),+);
        twins!(@struct $format::$frozen => $ours: $($field),+);
    };
    ($format:ident enum $name:ident: $($variant:ident $({ $($field:ident),+ })?),+) => {
        twins!(@enum $name => $format::$name: $($variant $({ $($field),+ })?),+);
        twins!(@enum $format::$name => $name: $($variant $({ $($field),+ })?),+);
    };
    (@struct $from:ty => $to:ty: $($field:ident),+) => {
        impl From<$from> for $to {
            fn from(from: $from) -> Self {
                Self { $($field: from.$field.into()),+ }
            }
        }
    };
    (@enum $from:ty => $to:ty: $($variant:ident $({ $($field:ident),+ })?),+) => {
        impl From<$from> for $to {
            fn from(from: $from) -> Self {
                type Source = $from;
                match from {
                    $(Source::$variant $({ $($field),+ })? => Self::$variant $({ $($field: $field.into()),+ })?),+
                }
            }
        }
    };
}

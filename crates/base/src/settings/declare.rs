//! The macros that declare settings.

/// Declares a struct of settings, with its `Default` and its flags.
///
/// A field is `name: Type = default => option(…).option(…),` where the default and the options,
/// which are `Flag`'s methods, may be left out. `=> skip()` gives the field no flag. A field whose
/// type was also declared this way is a group, whose flags stand beside the others.
#[macro_export]
macro_rules! settings {
    (
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident {$(
            $(#[$($field_attribute:tt)*])*
            $field_visibility:vis $field:ident: $type:ty $(= $default:expr)?
            $(=> $($option:ident($($argument:expr)?)).+)?
        ),* $(,)?}
    ) => {
        $(#[$attribute])*
        $visibility struct $name {$(
            $(#[$($field_attribute)*])*
            $field_visibility $field: $type,
        )*}

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $crate::or_default!($($default)?),)* }
            }
        }

        impl $crate::settings::Settings for $name {
            fn flags() -> Vec<$crate::settings::Flag> {
                [$($crate::describe_field!(
                    [$($($option($($argument)?))+)?] $field: $type, [$($default)?],
                    concat!($($crate::doc_line!($($field_attribute)*)),*)
                )),*].concat()
            }

            fn update(
                &mut self,
                given: &$crate::settings::Given,
            ) -> std::result::Result<(), $crate::usage::UsageError> {
                $($crate::read_field!([$($($option)+)?] self.$field, $field, given);)*
                Ok(())
            }
        }

        impl $crate::settings::Field for $name {
            fn describe(group: $crate::settings::Flag, _: bool) -> Vec<$crate::settings::Flag> {
                let mut flags = <Self as $crate::settings::Settings>::flags();
                for flag in &mut flags {
                    flag.heading = flag.heading.or(group.heading);
                    flag.requires.extend(&group.requires);
                    if flag.required && group.required_unless.is_some() {
                        (flag.required, flag.required_unless) = (false, group.required_unless);
                    }
                }
                flags
            }

            fn read(
                &mut self,
                _: &str,
                given: &$crate::settings::Given,
            ) -> std::result::Result<(), $crate::usage::UsageError> {
                $crate::settings::Settings::update(self, given)
            }
        }
    };
}

/// Declares an enum of named values, each `Variant = "name" | "alias",`. It gets the usual derives,
/// serde, `ALL`, `name`, `Display` and `FromStr`.
#[macro_export]
macro_rules! choices {
    (
        $(#[$attribute:meta])*
        $visibility:vis enum $name:ident {$(
            $(#[$($variant_attribute:tt)*])*
            $variant:ident = $text:literal $(| $alias:literal)*
        ),+ $(,)?}
    ) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        $(#[$attribute])*
        $visibility enum $name {$(
            $(#[$($variant_attribute)*])*
            #[serde(rename = $text $(, alias = $alias)*)]
            $variant,
        )+}

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $text,)+ }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.name())
            }
        }

        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> std::result::Result<Self, String> {
                match text {
                    $($text $(| $alias)* => Ok(Self::$variant),)+
                    _ => {
                        let names: Vec<_> = Self::ALL.iter().map(|choice| choice.name()).collect();
                        Err(format!("`{text}` is not one of {}", names.join(", ")))
                    }
                }
            }
        }

        impl $crate::settings::FlagValue for $name {
            const CHOICES: &'static [$crate::settings::Choice] = &[$($crate::settings::Choice {
                name: $text,
                aliases: &[$($alias),*],
                doc: concat!($($crate::doc_line!($($variant_attribute)*)),*),
            }),+];

            fn parse(text: &std::ffi::OsStr) -> std::result::Result<Self, String> {
                $crate::settings::parse_text(text)
            }
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! doc_line {
    (doc = $line:literal) => {
        $line
    };
    ($($other:tt)*) => {
        ""
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! or_default {
    () => {
        Default::default()
    };
    ($default:expr) => {
        $default
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! describe_field {
    ([skip()] $($rest:tt)*) => { Vec::new() };
    ([$($option:ident($($argument:expr)?))*] $field:ident: $type:ty, [$($default:expr)?], $doc:expr) => {{
        let flag = $crate::settings::Flag::new(stringify!($field), $doc)$(.$option($($argument)?))*;
        let defaults: &[$type] = &[$($default)?];
        let default = None$(.or({
            let default: $type = $default;
            $crate::settings::shown(&default)
        }))?;
        let flag = $crate::settings::Flag { default, ..flag };
        <$type as $crate::settings::Field>::describe(flag, !defaults.is_empty())
    }};
}

#[doc(hidden)]
#[macro_export]
macro_rules! read_field {
    ([skip] $($rest:tt)*) => {};
    ([$($option:ident)*] $place:expr, $field:ident, $given:expr) => {
        $crate::settings::Field::read(&mut $place, stringify!($field), $given)?
    };
}

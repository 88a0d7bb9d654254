//! The elements of an XML file, each with the text that it came from.

use quick_xml::events::{BytesStart, Event};

use super::nested::{DEEPEST, NestedPart, PartKind};

#[derive(Default)]
pub struct Element<'t> {
    /// Empty for the file as a whole, and for its declaration.
    pub name: String,
    pub attributes: Vec<(String, String)>,
    /// The text directly inside it.
    pub value: String,
    pub children: Vec<Element<'t>>,
    text: &'t str,
    start_tag: &'t str,
}

impl<'t> Element<'t> {
    /// The file as a whole. `None` if it is not well formed.
    pub fn parse(text: &'t str) -> Option<Self> {
        let mut reader = quick_xml::Reader::from_str(text);
        let mut open = vec![(0, Self { text, ..Self::default() })];
        loop {
            let start = reader.buffer_position() as usize;
            let event = reader.read_event().ok()?;
            let end = reader.buffer_position() as usize;
            let own_text = text.get(start..end)?;
            let closed = match event {
                Event::Start(tag) if open.len() < DEEPEST => {
                    open.push((start, Self::starting_with(&tag, own_text)));
                    continue;
                }
                Event::Start(_) => return None,
                Event::Empty(tag) => Self::starting_with(&tag, own_text),
                Event::Decl(_) => Self { text: own_text, ..Self::default() },
                Event::End(_) => {
                    let (start, element) = open.pop()?;
                    Self { text: text.get(start..end)?, ..element }
                }
                Event::Text(_) | Event::GeneralRef(_) | Event::CData(_) => {
                    open.last_mut()?.1.value += own_text.trim();
                    continue;
                }
                Event::Eof => return open.pop().filter(|_| open.is_empty()).map(|(_, file)| file),
                _ => continue,
            };
            open.last_mut()?.1.children.push(closed);
        }
    }

    fn starting_with(tag: &BytesStart, start_tag: &'t str) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let attributes =
            tag.attributes().flatten().map(|it| (text(it.key.as_ref()), text(&it.value))).collect();
        Self { name: text(tag.name().as_ref()), attributes, text: start_tag, start_tag, ..Self::default() }
    }

    /// The value of the attribute or the child with this name. Empty if there is neither.
    pub fn get(&self, name: &str) -> &str {
        let attributes = self.attributes.iter().map(|(key, value)| (key, value));
        let mut all = attributes.chain(self.children.iter().map(|child| (&child.name, &child.value)));
        all.find(|(key, _)| key.eq_ignore_ascii_case(name)).map_or("", |(_, value)| value)
    }

    /// The elements of this name at any depth.
    pub fn all(&self, name: &str) -> Vec<&Self> {
        let found = self
            .children
            .iter()
            .flat_map(|child| if child.name == name { vec![child] } else { child.all(name) });
        found.collect()
    }

    /// `labels` are the attributes and children that tell elements of one name apart.
    pub fn as_part(&self, labels: &[&str], is_test_part: fn(&Element) -> bool) -> NestedPart<'t> {
        let words = [&*self.name].into_iter().chain(labels.iter().map(|label| self.get(label)));
        let key = Vec::from_iter(words.filter(|word| !word.is_empty())).join(" ");
        let kind = match () {
            () if labels.contains(&&*self.name) => PartKind::Label,
            () if is_test_part(self) => PartKind::Test,
            () => PartKind::Other,
        };
        let frame = match self.start_tag.strip_suffix("/>") {
            _ if self.name.is_empty() => Default::default(),
            Some(unclosed) => [format!("{unclosed}>"), format!("</{}>", self.name)],
            None => [self.start_tag.to_owned(), format!("</{}>", self.name)],
        };
        let inside = self.children.iter().map(|child| child.as_part(labels, is_test_part)).collect();
        NestedPart { key, kind, text: self.text, frame, inside }
    }
}

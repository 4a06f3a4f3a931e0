//! The options of a search, and their compilation into a [`Finder`].

use super::finder::{Case, Finder};
use super::letters::char_starts;
use super::options::MatchOptions;
use super::plan::kmers::Spelling;
use super::plan::pattern::{Folding, PatternList};
use super::plan::{Kmers, LiteralPlan, MemoryBudget, Needle, Needles, Rules, SetPlan, Tolerance};
use crate::alphabet::{bases, reverse_complement};
use crate::{Alphabet, Error, Result, Strands};

/// The most bytes of patterns, their PAMs included. Offsets into both strands then fit 31 bits.
const MOST_BYTES: usize = 1 << 30;

/// The options of a [`Finder`].
///
/// ```
/// use lanework::{Engine, find::Finder};
///
/// let finder = Finder::builder().ignore_case(true).build(["été"])?;
/// assert_eq!(finder.find(&Engine::auto(), "cet ÉTÉ")?.starts().to_host()?, [4]);
/// # Ok::<(), lanework::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct FinderBuilder {
    pub(super) alphabet: Alphabet,
    pub(super) ignore_case: Option<bool>,
    pub(super) matching: MatchOptions,
}

impl FinderBuilder {
    /// The alphabet. The default is [`Alphabet::Text`]. A protein pattern may hold any printable
    /// ASCII character, and a DNA pattern IUPAC codes, `-` and `*`.
    ///
    /// A letter of DNA matches a pattern's code when that allows every base that the letter may
    /// stand for. So N in the text matches only N. So do X and `?`, which mask a base.
    ///
    /// ```
    /// # use lanework::{Alphabet, Engine, Strands, find::Finder};
    /// let options = Finder::builder().alphabet(Alphabet::Dna).strands(Strands::Forward);
    /// let hits = options.build(["TTGN"])?.find(&Engine::auto(), "ATTGCGTTGNAT")?;
    /// assert_eq!(hits.starts().to_host()?, [1, 6]);
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn alphabet(mut self, alphabet: Alphabet) -> Self {
        self.alphabet = alphabet;
        self
    }

    /// Overrides the alphabet's rule for case.
    ///
    /// Ignoring case is Unicode's simple case folding between characters of equal UTF-8 length:
    /// `é` finds `É`, but `k` does not find the Kelvin sign. [`Alphabet::Bytes`] ignores the case of
    /// ASCII letters alone, and so does a lone pattern that is not valid UTF-8.
    pub fn ignore_case(mut self, ignore: bool) -> Self {
        self.ignore_case = Some(ignore);
        self
    }

    /// Sets at once all that the methods below do.
    pub fn matching(mut self, options: MatchOptions) -> Self {
        self.matching = options;
        self
    }

    /// The strands to search. The default for DNA is both, so that a pattern that is its own reverse
    /// complement hits each place twice. Other alphabets have only the forward one, and refuse more.
    pub fn strands(mut self, strands: Strands) -> Self {
        self.matching.strand = Some(strands);
        self
    }

    /// Allows this many substitutions, which must be fewer than each pattern's letters.
    ///
    /// ```
    /// # use lanework::{Engine, find::Finder};
    /// let hits = Finder::builder().max_mismatches(1).build(["café"])?.find(&Engine::auto(), "a cafe")?;
    /// assert_eq!((hits.starts().to_host()?, hits.errors().to_host()?), (vec![2], vec![1]));
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn max_mismatches(mut self, mismatches: u32) -> Self {
        self.matching.mismatches = Some(mismatches);
        self
    }

    /// Appends IUPAC codes to each DNA pattern, in which no error is allowed. Hits include them.
    ///
    /// With edits, each site of the PAM is one hit at most. It has the fewest edits of any stretch that
    /// touches the PAM, and of those stretches the longest.
    ///
    /// ```
    /// # use lanework::{Alphabet, Engine, find::Finder};
    /// let options = Finder::builder().alphabet(Alphabet::Dna).max_mismatches(1).pam("NGG");
    /// let hits = options.build(["GATTACA"])?.find(&Engine::auto(), "GATTACATGA GATCACATGG")?;
    /// assert_eq!((hits.starts().to_host()?, hits.ends().to_host()?), (vec![11], vec![21]));
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn pam(mut self, pam: impl AsRef<[u8]>) -> Self {
        self.matching.pam = pam.as_ref().to_vec();
        self
    }

    /// As [`Self::pam`], for a PAM on the 5' side, as Cas12a has it.
    ///
    /// ```
    /// # use lanework::{Alphabet, Engine, find::Finder};
    /// let options = Finder::builder().alphabet(Alphabet::Dna).max_edits(1).pam_before("TTTV");
    /// let hits = options.build(["GATTACA"])?.find(&Engine::auto(), "CTTTAGATACAC")?;
    /// assert_eq!((hits.starts().to_host()?, hits.ends().to_host()?), (vec![1], vec![11]));
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn pam_before(mut self, pam: impl AsRef<[u8]>) -> Self {
        self.matching.pam_before = pam.as_ref().to_vec();
        self
    }

    /// Takes four letters of protein patterns for codes: X for any letter, B for D or N, Z for E or Q,
    /// and J for I or L. Each also matches itself. The codes of DNA always count.
    ///
    /// ```
    /// # use lanework::{Alphabet, Engine, find::Finder};
    /// let options = Finder::builder().alphabet(Alphabet::Protein).degenerate(true);
    /// assert_eq!(options.build(["BXS"])?.find(&Engine::auto(), "MNGSDLS")?.starts().to_host()?, [1, 4]);
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn degenerate(mut self, degenerate: bool) -> Self {
        self.matching.degenerate = degenerate;
        self
    }

    /// Allows this many substitutions, insertions and deletions, which must be fewer than each
    /// pattern's letters.
    ///
    /// Each end in the text has a cost: the least edit distance of the pattern to a stretch that
    /// ends there. A hit is an end within the limit that costs 0, or is the last of a valley: the
    /// cost rises next or the line ends, and the nearest different cost within a pattern's length
    /// before it, if any, is higher. Its start is the smallest that gives its cost. A hit on the
    /// reverse strand is one by these rules in the reverse complement.
    ///
    /// ```
    /// # use lanework::{Engine, find::Finder};
    /// let hits = Finder::builder().max_edits(1).build(["colour"])?.find(&Engine::auto(), "a color")?;
    /// assert_eq!((hits.starts().to_host()?, hits.ends().to_host()?), (vec![2], vec![7]));
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn max_edits(mut self, edits: u32) -> Self {
        self.matching.max_edits = Some(edits);
        self
    }

    /// Makes every end within [`Self::max_edits`] a hit.
    ///
    /// ```
    /// # use lanework::{Engine, find::Finder};
    /// let finder = Finder::builder().max_edits(1).all_ends(true).build(["abc"])?;
    /// assert_eq!(finder.find(&Engine::auto(), "abcd")?.ends().to_host()?, [2, 3, 4]);
    /// # Ok::<(), lanework::Error>(())
    /// ```
    pub fn all_ends(mut self, all: bool) -> Self {
        self.matching.all_ends = all;
        self
    }

    /// Compiles a list of patterns, and picks the algorithms for them. Time and memory are linear
    /// in their length. Equal patterns are each reported.
    ///
    /// # Errors
    /// When there is no pattern, or there is more than 1 GiB of them. When one is empty, is no
    /// longer than the errors allowed, or holds a letter that its alphabet lacks. When a text pattern
    /// is not valid UTF-8, though errors are allowed or it is one of several that ignore case. For
    /// the reverse strand, both strands or a PAM outside DNA, and for codes in text. For edits together
    /// with mismatches, for two PAMs, and for all ends with a PAM or without edits.
    pub fn build<P: AsRef<[u8]>>(&self, patterns: impl IntoIterator<Item = P>) -> Result<Finder> {
        let list = PatternList::from_iter(patterns);
        let count = list.len();
        self.compile(list, usize::MAX, |index| match count {
            1 => "the pattern".to_owned(),
            _ => format!("the pattern at index {index}"),
        })
    }

    /// As [`Self::build`], within some memory. `name` says how a message refers to a pattern.
    pub(crate) fn compile(
        &self,
        mut patterns: PatternList,
        memory: usize,
        name: impl Fn(usize) -> String,
    ) -> Result<Finder> {
        let rules = self.rules()?;
        let Rules { alphabet, ignore_case, strands, tolerance, pam, .. } = rules;
        let folds = ignore_case && alphabet == Alphabet::Text;
        self.check(&patterns, tolerance, folds, name).map_err(Error::invalid)?;

        let case = folds.then(|| Folding::of(&mut patterns)).flatten().map(Case::from);
        let (mut budget, own_bytes) = (MemoryBudget(memory), pam.len() + size_of::<Needle>());
        budget.spend((patterns.bytes() + patterns.len() * own_bytes) * (1 + strands.len()))?;
        let (opposites, opposite_pam);
        let sought = match self.matching.pam_before.is_empty() {
            true => (&patterns, rules),
            // On the other strand, the PAM follows the pattern.
            false => {
                let strands: &[i8] = if strands[0] < 0 { &[1] } else { &[-1, 1][..strands.len()] };
                opposites = patterns.iter().map(reverse_complement).collect();
                opposite_pam = reverse_complement(pam);
                (&opposites, Rules { strands, pam: &opposite_pam, ..rules })
            }
        };
        let needles = Needles::new(sought.0, sought.1);
        let has_palindrome = needles.has_palindrome();
        let crosses_lines = needles.bytes.contains(&b'\n');
        let is_literal = patterns.len() == 1
            && tolerance == Tolerance::EXACT
            && needles.bytes.iter().all(|&letter| needles.is_plain(letter));

        let finder = if is_literal {
            let whole = [&self.matching.pam_before, patterns.get(0), &self.matching.pam].concat();
            Finder::literal(LiteralPlan::new(&whole, (alphabet, ignore_case), strands), strands)
        } else {
            Finder::set(SetPlan::with_families(needles, sought, &mut budget)?, strands)
        };
        Ok(Finder { crosses_lines, has_palindrome, case, ..finder })
    }

    /// A finder for the different k-mers of some DNA records, each of which stands for the first record
    /// that has it. Only a search of host memory knows that, if errors or a PAM are allowed.
    #[cfg_attr(not(feature = "files"), expect(dead_code))]
    pub(crate) fn compile_kmers(
        &self,
        records: &PatternList,
        len: usize,
        memory: usize,
    ) -> Result<Finder> {
        let (rules, mut budget) = (self.rules()?, MemoryBudget(memory));
        if self.alphabet != Alphabet::Dna {
            return Err(Error::invalid("only DNA has k-mers"));
        }
        if records.bytes() > MOST_BYTES {
            return Err(Error::invalid(
                "the records of the k-mers are longer than the limit of 1 GiB in all",
            ));
        }
        let is_exact = rules.tolerance == Tolerance::EXACT && rules.pam.is_empty();
        let (mut listed, mut owners, mut count) = (PatternList::default(), Vec::new(), 0);
        let note = |record: usize, letters: &[u8]| {
            count += 1;
            if !is_exact {
                listed.push(letters);
                owners.push(record as u32);
            }
        };
        let spelling = Spelling { len, mask: if rules.ignore_case { !0x20 } else { 0xff } };
        budget.check(usize::from(!is_exact) * records.bytes() * (len + size_of::<Needle>()))?;
        let kmers = Kmers::new(records, spelling, rules.strands, &mut budget, note)?;
        if count == 0 {
            return Err(Error::invalid(format!("the patterns hold no k-mer of {len} plain bases")));
        }
        if !is_exact {
            drop(kmers);
            let finder = self.compile(listed, memory, |_| "a k-mer".to_owned())?;
            return Ok(Finder { owners, has_palindrome: false, ..finder });
        }
        let stand_ins = (0..records.len()).map(|_| vec![b'A'; len]).collect();
        Ok(Finder::set(SetPlan::of_kmers(Needles::new(&stand_ins, rules), kmers), rules.strands))
    }

    /// Refuses what no alphabet could take.
    #[cfg(feature = "files")]
    pub(crate) fn check_alone(
        &self,
        patterns: &PatternList,
        name: impl Fn(usize) -> String,
    ) -> Result<()> {
        self.clone()
            .alphabet(Alphabet::Bytes)
            .check(patterns, self.tolerance()?, false, name)
            .map_err(Error::invalid)
    }

    /// Whether these options suit no other alphabet.
    #[cfg(feature = "files")]
    pub(crate) fn needs_dna(&self) -> bool {
        !self.any_pam().is_empty()
            || matches!(self.matching.strand, Some(Strands::Both | Strands::Reverse))
    }

    fn any_pam(&self) -> &[u8] {
        if self.matching.pam.is_empty() { &self.matching.pam_before } else { &self.matching.pam }
    }

    fn ignores_case(&self) -> bool {
        self.ignore_case.unwrap_or(self.alphabet.ignores_case())
    }

    fn rules(&self) -> Result<Rules<'_>> {
        let (tolerance, strands) = (self.tolerance()?, self.strand_list()?);
        let (alphabet, ignore_case) = (self.alphabet, self.ignores_case());
        let has_codes = alphabet == Alphabet::Dna || self.matching.degenerate;
        Ok(Rules { alphabet, ignore_case, has_codes, strands, tolerance, pam: self.any_pam() })
    }

    fn tolerance(&self) -> Result<Tolerance> {
        match (self.matching.max_edits, self.matching.mismatches) {
            (Some(_), Some(_)) => {
                Err(Error::invalid("a search allows mismatches or edits, not both"))
            }
            _ if !self.matching.pam.is_empty() && !self.matching.pam_before.is_empty() => {
                Err(Error::invalid("a PAM lies before the pattern or after it, not both"))
            }
            _ if self.matching.all_ends && !self.any_pam().is_empty() => {
                Err(Error::invalid("a hit with a PAM has only one end, so it cannot have all ends"))
            }
            (None, _) if self.matching.all_ends => {
                Err(Error::invalid("all ends are those within some edits, and none are allowed"))
            }
            (Some(most @ 1..), None) => Ok(Tolerance::Edits {
                most,
                all_ends: self.matching.all_ends || !self.any_pam().is_empty(),
            }),
            (_, most) => Ok(Tolerance::Mismatches(most.unwrap_or(0))),
        }
    }

    fn strand_list(&self) -> Result<&'static [i8]> {
        match (self.alphabet, self.matching.strand) {
            (Alphabet::Dna, None | Some(Strands::Both)) => Ok(&[1, -1]),
            (Alphabet::Dna, Some(Strands::Forward)) => Ok(&[1]),
            (Alphabet::Dna, Some(Strands::Reverse)) => Ok(&[-1]),
            (_, Some(Strands::Both | Strands::Reverse)) => {
                Err(Error::invalid("only DNA has a reverse strand"))
            }
            _ if !self.any_pam().is_empty() => Err(Error::invalid("only DNA has a PAM")),
            (Alphabet::Text | Alphabet::Bytes, _) if self.matching.degenerate => {
                Err(Error::invalid("only sequences have codes"))
            }
            _ => Ok(&[0]),
        }
    }

    fn check(
        &self,
        patterns: &PatternList,
        tolerance: Tolerance,
        folds: bool,
        name: impl Fn(usize) -> String,
    ) -> Result<(), String> {
        if patterns.len() == 0 {
            return Err("there is no pattern to search for".to_owned());
        }
        if patterns.bytes() + patterns.len() * self.any_pam().len() > MOST_BYTES {
            return Err("the patterns are longer than the limit of 1 GiB in all".to_owned());
        }
        let (pam_letters, letters) = (Permitted::of(Alphabet::Dna), Permitted::of(self.alphabet));
        pam_letters.check(self.any_pam(), || "the PAM".to_owned())?;

        let (errors, is_text) = (tolerance.errors(), self.alphabet == Alphabet::Text);
        let needs_characters = is_text && (errors > 0 || (folds && patterns.len() > 1));
        for (index, pattern) in patterns.iter().enumerate() {
            letters.check(pattern, || name(index))?;
            if needs_characters && str::from_utf8(pattern).is_err() {
                return Err(format!("{} is not valid UTF-8", name(index)));
            }
            match if needs_characters { char_starts(pattern).count() } else { pattern.len() } {
                0 => return Err(format!("{} is empty", name(index))),
                len if len <= errors => {
                    let name = name(index);
                    return Err(format!(
                        "{name} has a length of {len}, and the errors allowed, {errors}, must be fewer"
                    ));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// The bytes that an alphabet's patterns may hold, and what they are called.
struct Permitted([bool; 256], &'static str);

impl Permitted {
    fn of(alphabet: Alphabet) -> Self {
        let table = |permits: fn(u8) -> bool| std::array::from_fn(|byte| permits(byte as u8));
        match alphabet {
            Alphabet::Dna => {
                // In a pattern, X suggests a peptide, and `?` a regular expression.
                let permits =
                    |byte| (bases(byte) != 0 && !b"Xx?".contains(&byte)) || b"-*".contains(&byte);
                Self(table(permits), "an IUPAC code")
            }
            Alphabet::Protein => Self(table(|byte| byte.is_ascii_graphic()), "a sequence letter"),
            Alphabet::Text | Alphabet::Bytes => Self([true; 256], "a letter"),
        }
    }

    fn check(&self, pattern: &[u8], name: impl Fn() -> String) -> Result<(), String> {
        let Some(at) = pattern.iter().position(|&byte| !self.0[usize::from(byte)]) else {
            return Ok(());
        };
        let letter =
            match pattern[at..].utf8_chunks().next().and_then(|rest| rest.valid().chars().next()) {
                Some(letter) => letter.escape_debug().to_string(),
                None => pattern[at].escape_ascii().to_string(),
            };
        Err(format!("'{letter}', letter {} of {}, is not {}", at + 1, name(), self.1))
    }
}

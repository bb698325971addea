package dev.deice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deice.core.problem.ErrorCode;
import dev.deice.core.problem.Finding;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ExplainCommandTest {
  @ParameterizedTest
  @ValueSource(
      strings = {"TABLE_MOVED", "table-moved", " Table_Moved:", "docs/runbook.md#table_moved"})
  void printsTheWholeEntryAndNoOther(String typed) {
    Invocation explain = Invocation.of("explain", typed);

    assertThat(explain.status()).isZero();
    assertThat(explain.out())
        .startsWith("TABLE_MOVED\n\nThe table's metadata folder")
        .contains("\n- Check: ", "\n- Cure: ", "| Writers use another catalog |")
        .endsWith("cannot be detected (docs/safety.md#moves-that-deice-cannot-detect).\n");
  }

  @Test
  void withoutACodeListsEachOne() {
    String list = Invocation.of("explain").out();

    Stream.<Enum<?>>concat(Stream.of(ErrorCode.values()), Stream.of(Finding.Code.values()))
        .forEach(code -> assertThat(list).containsOnlyOnce("\n  " + code + " "));
    assertThat(list).startsWith("Alarms:\n  CRITICAL_TABLES ");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          smal_files | Did you mean 'SMALL_FILES'?
          orphan     | Did you mean 'TOO_MANY_ORPHANS' or 'ORPHAN_FILES'?
          ???        | '???'. 'deice explain' lists the codes.
          """)
  void aNearMissGetsASuggestion(String typed, String hint) {
    Invocation explain = Invocation.of("explain", typed);

    assertThat(explain.status()).isEqualTo(2);
    assertThat(explain.out()).isEmpty();
    assertThat(explain.err()).hasLineCount(1).contains(hint);
  }
}

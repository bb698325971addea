package dev.deice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class UsageTest {
  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          prob a.b                              | Unknown command 'prob'. Did you mean 'probe'?
          run a.b --retian 3d                   | Unknown option '--retian'. Did you mean '--retain'?
          --retain 3d run a.b                   | Options go after the command
          run a.b --audit                       | Unknown option '--audit'
          run a.b --retain                      | Missing required parameter for option '--retain'
          run a.b --retain 14                   | 14d
          run a.b --retain 14dys                | Did you mean
          run a.b --orphan-age 2h               | orphanAge cannot be '2h'
          run a.b --engine athna                | Did you mean 'athena'?
          run a.b --engine athena --retain 1d   | orphanAge
          run a.b --property nothing            | KEY=VALUE
          run a.b --policy absent.yaml          | absent.yaml
          run                                   | No table was named
          run a.b --older-than 2026-01-01       | Use --retain for snapshots and --orphan-age
          run a.b --retain_last=5               | Use --keep-snapshots.
          plan a.b --target-file-size-bytes 9   | Use --target-file-size.
          run --table a.b                       | the table's name alone
          expire_snapshots a.b                  | Use 'deice run --steps expire'.
          VACUUM a.b                            | Use 'deice run --steps expire,sweep'
          compact a.b                           | Use 'deice run --steps compact'.
          run optimize a.b                      | Use 'deice run --steps compact'.
          run a.b --steps expire,optimize       | Use 'deice run --steps compact'.
          run a.b --apply                       | run acts at once
          recover a.b --dry-run                 | Without --apply, nothing is changed
          run requests                          | Write database.table
          probe a.b --no-listing --reclaimable  | Give one of them
          report a.b --out absent/page.html     | Cannot write absent/page.html
          report a.b --out .                    | Cannot write .
          probe a.b --fail-on info              | --fail-on
          probe a.b --catalog glu               | Did you mean 'glue'?
          probe a.b --catalog ftp://user:pass@host | Unknown catalog 'ftp://...'
          probe a.b --catalog arn:aws:s3tables:us-east-1:123:bucket/b | not a table bucket
          """)
  void wrongUsageIsOneLineThatNamesTheCause(String words, String message) {
    Invocation plain = Invocation.of(words.split(" "));
    assertThat(plain.status()).isEqualTo(2);
    assertThat(plain.out()).isEmpty();
    assertThat(plain.err()).hasLineCount(1).startsWith("deice: ").contains(message);

    Invocation json = Invocation.of((words + " --json").split(" "));
    assertThat(json.status()).isEqualTo(2);
    assertThat(json.document().get("tables")).isEmpty();
    assertThat(json.document().at("/error/code").asText()).startsWith("INVALID_");
  }

  @ParameterizedTest
  @CsvSource({
    "run a.b --dry-run, deice plan",
    "run --rewrite-all a.b, rewriteAll cannot be",
    "run a.b --rewrite-all=, rewriteAll"
  })
  void aNearMissIsRefusedWithAHint(String words, String hint) {
    Invocation run = Invocation.of((words + " --catalog=jdbc:sqlite::memory:").split(" "));
    assertThat(run.status()).isEqualTo(2);
    assertThat(run.err()).hasLineCount(1).contains(hint);
  }

  @ParameterizedTest
  @ValueSource(strings = {"lake/catalog.db", "sqlite:///lake.db"})
  void aSqliteFileIsToldItsAddress(String catalog) {
    Invocation probe = Invocation.of("probe", "a.b", "--catalog", catalog);
    assertThat(probe.status()).isEqualTo(2);
    assertThat(probe.err()).hasLineCount(1).contains("jdbc:sqlite:FILE");
  }

  @Test
  void anUnknownPolicyKeyGetsTheNearestOne() throws IOException {
    Path policy = Files.writeString(folder.resolve("policy.yaml"), "keepSnapshot: 3");
    Invocation run = Invocation.of("run", "a.b", "--policy", policy.toString());
    assertThat(run.status()).isEqualTo(2);
    assertThat(run.err()).contains("policy.yaml", "Did you mean 'keepSnapshots'?");
  }

  @Test
  void noCommandPrintsTheHelpAsAnError() {
    Invocation bare = Invocation.of();
    assertThat(bare.status()).isEqualTo(2);
    assertThat(bare.out()).isEmpty();
    assertThat(bare.err()).isEqualTo(Invocation.of("--help").out()).contains("Examples:");
  }

  @Test
  void aCatalogThatCannotBeReachedFailsEveryNamedTable() {
    String catalog = "--catalog=jdbc:sqlite:" + folder.resolve("absent.db");
    Invocation run = Invocation.of("run", "a.b", "c.*", catalog, "--json");
    assertThat(run.status()).isEqualTo(1);
    JsonNode tables = run.document().get("tables");
    assertThat(tables.findValuesAsText("table")).containsExactly("a.b", "c.*");
    assertThat(tables.findValuesAsText("status")).containsExactly("failed", "failed");
    assertThat(tables.findValuesAsText("code")).containsOnly("CATALOG_ERROR");
    assertThat(folder).isEmptyDirectory();

    assertThat(run.err()).hasLineCount(1).startsWith("deice: a.b, c.*: CATALOG_ERROR: ");
    assertThat(Invocation.of("run", "a.b", catalog, "--verbose").err()).contains("\tat dev.deice.");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "--catalog=jdbc:nodriver://127.0.0.1:0/db?password=hunter2",
        "--catalog=postgres://me:hunter2@127.0.0.1:0/db",
        "--proprety=s3.secret-access-key=hunter2"
      })
  void messagesLeaveOutSecrets(String option) {
    Invocation probe = Invocation.of("probe", "a.b", option);
    assertThat(probe.status()).isNotZero();
    assertThat(probe.out() + probe.err()).isNotEmpty().doesNotContain("hunter2");
  }

  @Test
  void typedControlCharactersAreSpeltOut() {
    Invocation run = Invocation.of("run", "a.b\033[2J\nok");
    assertThat(run.err()).hasLineCount(1).contains("a.b\\u001b[2J\\u000aok").doesNotContain("\033");
  }
}

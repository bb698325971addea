package dev.deice.cli.shell;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SecretWordsTest {
  private static final SecretWords WORDS = new SecretWords(Map.of("USER", "hunter2"));

  @ParameterizedTest
  @ValueSource(
      strings = {
        "glue",
        "my lake",
        "jdbc:sqlite:/it's $HOME/a@b;c.db",
        "jdbc:postgresql://db:5432/lake?user=me@corp&sslmode=require",
        "https://[::1]:8181/api/catalog",
        "thrift://a:9083,b:9083",
        "arn:aws:s3tables:us-east-1:123456789012:bucket/lake"
      })
  void anAddressWithoutASecretIsWrittenOut(String address) throws IOException {
    assertThat(new Shell("sh", Map.of()).arguments("deice " + WORDS.address("catalog", address)))
        .containsExactly(address);
  }

  /** A missing value is the whole address. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          jdbc:postgresql://db/lake?user=me&password=hunter2&ssl=true | DEICE_CATALOG_PASSWORD | hunter2
          jdbc:postgresql://db/lake?password=a@b;c=hunter2   | DEICE_CATALOG_PASSWORD | a@b;c=hunter2
          https://host/api?sig=hunter2                       | DEICE_CATALOG_SIG   | hunter2
          https://me:a@/hunter2@host/api                     | DEICE_CATALOG_LOGIN | me:a@/hunter2
          https://hunter2@host                               | DEICE_CATALOG_LOGIN | hunter2
          https://me:hunter2@host/api?token=hunter2          | DEICE_CATALOG       |
          https://host/api?hunter2                           | DEICE_CATALOG       |
          jdbc:oracle:thin:me/hunter2@host:1521/lake         | DEICE_CATALOG       |
          jdbc:sqlserver://host;user=me;password={a;hunter2} | DEICE_CATALOG       |
          jdbc:mysql://(host=db,password=hunter2)/lake       | DEICE_CATALOG       |
          """)
  void aSecretInAnAddressComesFromAVariable(String address, String variable, String value)
      throws IOException {
    String line = "deice " + WORDS.address("catalog", address);

    assertThat(line).doesNotContain("hunter2", "USER");
    assertThatThrownBy(() -> Shell.BASH.arguments(line))
        .hasMessageContaining(variable + ": set it to your catalog");
    assertThat(new Shell("sh", Map.of(variable, value == null ? address : value)).arguments(line))
        .containsExactly(address);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "token",
        "credential",
        "jdbc.password",
        "jdbc.pin",
        "header.Authorization",
        "header.X-Region",
        "s3.secret-access-key",
        "s3.sse.key",
        "$(exit 1)}\"'"
      })
  void aPropertyIsASecretUnlessItIsKnown(String key) throws IOException {
    Map<String, String> given = Map.of(key, "hunter2");
    assertThat(WORDS.property(key, given)).doesNotContain("hunter2", "USER");
    assertThatThrownBy(() -> Shell.BASH.arguments("deice " + WORDS.property(key, given)))
        .hasMessageContaining("set it to your");

    Map<String, String> environment = Map.of("LAKE_TOKEN", "hunter2");
    String line = "deice " + new SecretWords(environment).property(key, given);
    assertThat(line).doesNotContain("hunter2");
    assertThat(new Shell("bash", environment).arguments(line)).containsExactly(key + "=hunter2");
  }

  @Test
  void knownPropertiesAreWrittenOutExceptForALoginInThem() {
    Map<String, String> given =
        Map.of(
            "s3.endpoint", "http://127.0.0.1:9000",
            "s3.path-style-access", "true",
            "jdbc.user", "me@corp",
            "s3.sse.type", "kms",
            "s3.sse.key", "alias/lake");

    given.forEach(
        (key, value) -> assertThat(WORDS.property(key, given)).isEqualTo(key + "=" + value));
    assertThat(WORDS.property("uri", Map.of("uri", "https://me:hunter2@host")))
        .isEqualTo("uri=https://\"${DEICE_URI_LOGIN:?set it to your uri login}\"@host");
  }
}

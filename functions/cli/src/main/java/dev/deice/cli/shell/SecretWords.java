package dev.deice.cli.shell;

import static dev.deice.cli.shell.ShellWords.quote;

import java.util.Comparator;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Writes a catalog's address and properties as shell words, with a variable for each secret.
 * Drivers name their secrets as they like, so a value is written out only if it is known to be
 * harmless.
 */
public record SecretWords(Map<String, String> environment) {
  private static final Pattern HARMLESS_KEY =
      Pattern.compile(
          "(?i)header\\.X-Iceberg-.*|glue\\.id|(?!header\\.)(.*[.-])?"
              + "(region|endpoint|uri|warehouse|prefix|scope|type|impl|acl|arn|enabled"
              + "|user|username|(profile|session|signing)-name|path-style-access|page-size"
              + "|ssl|sslmode|sslrootcert|currentSchema|databaseName|synchronous|\\w*timeout)");
  private static final String SERVER = "[\\w.,:\\[\\]-]*(?:/[\\w./%~-]*)?";
  private static final Pattern PLACE =
      Pattern.compile(
          "jdbc:sqlite:[^?]*|[\\w:+-]+://" + SERVER + "|(?!(?i:jdbc:))[^@?;#]*|[\\w.+-]+@[\\w.-]+");
  private static final Pattern LOGIN = Pattern.compile("([\\w:+-]+://)([^?;]*)@(" + SERVER + ".*)");
  private static final Pattern PARAMETER = Pattern.compile("([\\w.-]+)=([^{]*)");

  /** Any other variable could give the secret away, as USER does if it equals the password. */
  private static final Pattern HOLDS_SECRET =
      Pattern.compile("(?i)(?=[a-z_])\\w*(pass|secret|token|key|cred|auth|url|uri|catalog)\\w*");

  /** {@code name} is what the user knows the address as, such as {@code catalog}. */
  public String address(String name, String address) {
    Optional<String> word = written(name, address);
    return word.filter(text -> !text.contains("\"${"))
        .or(() -> exported(address))
        .or(() -> word)
        .orElseGet(() -> variable(name, address));
  }

  /** One {@code KEY=VALUE}. {@code all} are the properties that it was given with. */
  public String property(String key, Map<String, String> all) {
    String value = all.getOrDefault(key, "");
    boolean namesKmsKey =
        key.equals("s3.sse.key") && all.getOrDefault("s3.sse.type", "").matches("(?i)(dsse-)?kms");
    return quote(key + "=") + (namesKmsKey ? quote(value) : value(key, value));
  }

  private String value(String key, String value) {
    return value.isEmpty() || HARMLESS_KEY.matcher(key).matches()
        ? address(key, value)
        : variable(key, value);
  }

  /** Empty if the address has no known form, so that a secret could be anywhere in it. */
  private Optional<String> written(String name, String address) {
    if (PLACE.matcher(address).matches()) {
      return Optional.of(quote(address));
    }
    Matcher login = LOGIN.matcher(address);
    if (login.matches()) {
      return written(name, login.group(1) + login.group(3))
          .filter(rest -> rest.equals(login.group(1) + login.group(3)))
          .map(
              rest ->
                  login.group(1)
                      + variable(name + " login", login.group(2))
                      + "@"
                      + login.group(3));
    }
    String[] parts = address.split("\\?", 2);
    if (parts.length < 2 || !PLACE.matcher(parts[0]).matches()) {
      return Optional.empty();
    }
    var word = new StringBuilder();
    String literal = parts[0];
    String separator = "?";
    for (String pair : parts[1].split("&", -1)) {
      Matcher parameter = PARAMETER.matcher(pair);
      if (!parameter.matches()) {
        return Optional.empty();
      }
      String key = parameter.group(1);
      String value = parameter.group(2);
      literal += separator + key + "=";
      separator = "&";
      if (HARMLESS_KEY.matcher(key).matches() && value.matches("[\\w./%~,@-]*")) {
        literal += value;
      } else {
        word.append(quote(literal)).append(variable(name + " " + key, value));
        literal = "";
      }
    }
    return Optional.of(word + (literal.isEmpty() ? "" : quote(literal)));
  }

  /** If the variable is not set, the shell runs nothing and prints what to set it to. */
  private String variable(String name, String secret) {
    String words = name.replaceAll("[^\\w. -]", "_");
    return exported(secret)
        .orElse(
            "\"${DEICE_%s:?set it to your %s}\""
                .formatted(words.toUpperCase(Locale.ROOT).replaceAll("\\W", "_"), words));
  }

  /** The user's own variable, if the secret came from one. */
  private Optional<String> exported(String secret) {
    return environment.entrySet().stream()
        .filter(each -> !secret.isEmpty() && each.getValue().equals(secret))
        .map(Map.Entry::getKey)
        .filter(HOLDS_SECRET.asMatchPredicate())
        .min(Comparator.naturalOrder())
        .map(name -> "\"${" + name + ":?}\"");
  }
}

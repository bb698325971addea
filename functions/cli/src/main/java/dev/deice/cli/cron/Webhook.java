package dev.deice.cli.cron;

import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.ErrorCode;
import java.net.ConnectException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/**
 * A webhook, whose URL is a secret. An answer or another library's exception may repeat the URL, so
 * no error here quotes one or has one as its cause.
 */
public final class Webhook {
  public static final String VARIABLE = "DEICE_NOTIFY_URL";

  private static final int HIGHEST_PORT = 65_535;

  private final URI url;
  private final Duration limit;

  Webhook(URI url, Duration limit) {
    this.url = url;
    this.limit = limit;
  }

  /** With nothing typed, the URL is in the environment. */
  public static Webhook of(String typed, Map<String, String> environment) {
    String text = (typed.isBlank() ? environment.getOrDefault(VARIABLE, "") : typed).strip();
    if (text.isEmpty()) {
      throw invalid("--notify needs a webhook. Set %s to its URL.".formatted(VARIABLE));
    }
    String advice =
        typed.isBlank()
            ? VARIABLE + " is not a webhook's URL. Write it as https://HOST/PATH, with no login."
            : "The word after --notify is not a webhook's URL. Write it as https://HOST/PATH, with no login. To use %s, put --notify after the tables."
                .formatted(VARIABLE);
    try {
      var url = new URI(text);
      if (!text.matches("(?i)https?://.*")
          || url.getHost() == null
          || url.getUserInfo() != null
          || url.getPort() > HIGHEST_PORT) {
        throw invalid(advice);
      }
      return new Webhook(url, Duration.ofSeconds(15));
    } catch (URISyntaxException quotesTheUrl) {
      throw invalid(advice);
    }
  }

  /** Posts once, and follows no redirect. The next command repeats a notice that failed. */
  void post(String json) {
    HttpRequest request =
        HttpRequest.newBuilder(url)
            .version(HttpClient.Version.HTTP_1_1)
            .header("Content-Type", "application/json; charset=utf-8")
            .POST(HttpRequest.BodyPublishers.ofString(json + "\n"))
            .build();
    var answer =
        HttpClient.newHttpClient().sendAsync(request, HttpResponse.BodyHandlers.discarding());
    try {
      int status = answer.get(limit.toMillis(), TimeUnit.MILLISECONDS).statusCode();
      if (status / 100 != 2) {
        throw failed("it answered with HTTP status " + status);
      }
    } catch (ExecutionException e) {
      throw failed(reason(e.getCause()));
    } catch (TimeoutException e) {
      answer.cancel(true);
      throw failed("it did not answer within " + limit.toSeconds() + " s");
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw failed("deice was interrupted");
    }
  }

  private static String reason(@Nullable Throwable cause) {
    if (cause instanceof ConnectException) {
      return "its host is unknown or refused the connection";
    }
    return cause instanceof SSLException
        ? "TLS failed, perhaps on a certificate that Java does not trust"
        : "the connection ended without an HTTP answer";
  }

  private static DeiceException failed(String reason) {
    return new DeiceException(
        ErrorCode.WEBHOOK_FAILED,
        "Could not post to the webhook: %s. Check its URL. The next command posts what still stands."
            .formatted(reason));
  }

  private static DeiceException invalid(String message) {
    return new DeiceException(ErrorCode.INVALID_INPUT, message);
  }
}

package dev.holdfast.harness;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.hamcrest.Matchers.equalTo;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.restassured.RestAssured;
import io.restassured.config.EncoderConfig;
import io.restassured.config.FailureConfig;
import io.restassured.config.HttpClientConfig;
import io.restassured.config.ObjectMapperConfig;
import io.restassured.config.RestAssuredConfig;
import io.restassured.filter.FilterContext;
import io.restassured.http.ContentType;
import io.restassured.response.ExtractableResponse;
import io.restassured.response.Response;
import io.restassured.response.ValidatableResponse;
import io.restassured.specification.FilterableRequestSpecification;
import io.restassured.specification.FilterableResponseSpecification;
import io.restassured.specification.RequestSpecification;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.http.client.HttpClient;

/**
 * RestAssured with a base URL and a token. A path may have a query and {@code {}} placeholders, whose values are
 * encoded. A body is JSON text, or a map or record to be written as JSON. A failed expectation prints the answer.
 *
 * @param token null for none
 */
public record Api(String baseUrl, String token) {
    private static final Pattern NEXT = Pattern.compile("<(.*)>; rel=\"next\"");

    /** RestAssured would make such a mapper for each body. */
    private static final ObjectMapper JSON = new ObjectMapper().findAndRegisterModules();

    private static final RestAssuredConfig CONFIG = RestAssuredConfig.config()
            .objectMapperConfig(
                    ObjectMapperConfig.objectMapperConfig().jackson2ObjectMapperFactory((type, charset) -> JSON))
            .encoderConfig(EncoderConfig.encoderConfig().defaultContentCharset(UTF_8))
            .httpClient(HttpClientConfig.httpClientConfig()
                    .httpClientFactory(Api::plainClient)
                    .setParam("http.socket.timeout", 120_000))
            // RestAssured's own logging of failures formats every exchange in advance, which costs more than sending
            // it.
            .failureConfig(
                    FailureConfig.failureConfig().failureListeners((request, expected, response) -> print(response)));

    static {
        JsonPathCache.install();
    }

    /** The same API with another token. */
    public Api as(String otherToken) {
        return new Api(baseUrl, otherToken);
    }

    /** For what the other methods do not cover: headers, streams, other methods. */
    public RequestSpecification request() {
        RequestSpecification request =
                RestAssured.given().config(CONFIG).baseUri(baseUrl).filter(Api::readWholeAnswer);
        return token == null ? request : request.header("Authorization", "Bearer " + token);
    }

    public ValidatableResponse get(String path, Object... values) {
        return encoded().get(fill(path, values)).then();
    }

    public ValidatableResponse delete(String path, Object... values) {
        return encoded().delete(fill(path, values)).then();
    }

    public ValidatableResponse post(String path) {
        return encoded().contentType(ContentType.JSON).post(path).then();
    }

    public ValidatableResponse post(String path, Object body) {
        return encoded().contentType(ContentType.JSON).body(body).post(path).then();
    }

    public ValidatableResponse patch(String path, Object body) {
        return encoded().contentType(ContentType.JSON).body(body).patch(path).then();
    }

    /** Every item of a list, by following its {@code Link} headers. */
    public List<Map<String, Object>> list(String path, Object... values) {
        List<Map<String, Object>> items = new ArrayList<>();
        for (String next = fill(path, values); next != null; ) {
            ExtractableResponse<?> page =
                    encoded().get(next).then().statusCode(200).extract();
            items.addAll(page.jsonPath().getList("$"));
            Matcher link = NEXT.matcher(Objects.toString(page.header("Link"), ""));
            next = link.matches() ? link.group(1) : null;
        }
        return items;
    }

    /** Expects a problem document. */
    public static ValidatableResponse problem(ValidatableResponse response, int status, String code) {
        return response.statusCode(status)
                .contentType("application/problem+json")
                .body("code", equalTo(code));
    }

    /** Expects a 400 that names the field. */
    public static ValidatableResponse invalid(ValidatableResponse response, String field) {
        return problem(response, 400, "invalid_argument").body("field", equalTo(field));
    }

    private RequestSpecification encoded() {
        return request().urlEncodingEnabled(false);
    }

    /** With its default parameters, each new client would search the class path for its version. */
    @SuppressWarnings("deprecation") // RestAssured takes no other kind of client.
    private static HttpClient plainClient() {
        return new org.apache.http.impl.client.DefaultHttpClient(new org.apache.http.params.BasicHttpParams());
    }

    /** An answer that nobody reads would keep its connection, and the node's transfer. */
    private static Response readWholeAnswer(
            FilterableRequestSpecification request, FilterableResponseSpecification expected, FilterContext chain) {
        Response response = chain.next(request, expected);
        response.asByteArray();
        return response;
    }

    private static void print(Response response) {
        System.out.printf("%s%n%s%n%s%n", response.statusLine(), response.headers(), response.asString());
    }

    private static String fill(String path, Object... values) {
        for (Object value : values) {
            path = path.replaceFirst(
                    "\\{\\w*}", URLEncoder.encode(value.toString(), UTF_8).replace("+", "%20"));
        }
        return path;
    }
}

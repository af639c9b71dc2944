// Every secret here is made up.
#include "base/secrets.h"

#include "base/bytes.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const char *without_secrets(const char *input, size_t size) {
    static char out[1024];
    gt_copy_without_secrets(input, size, out, sizeof out);
    return out;
}

// A bundle's texts are searched a second time, which must change nothing.
static void expect_change(const char *input, size_t size, const char *expected) {
    cr_expect_str_eq(without_secrets(input, size), expected, "%s became %s", input,
                     without_secrets(input, size));
    if (size == strlen(input))
        cr_expect_str_eq(without_secrets(expected, strlen(expected)), expected, "%s became %s",
                         expected, without_secrets(expected, strlen(expected)));
}

#define BECOMES(input, expected) expect_change(input, sizeof(input) - 1, expected)
#define STAYS(input) BECOMES(input, input)

Test(secrets, in_commands) {
    BECOMES("app\0--password\0two words\0-v", "app --password *** -v");
    BECOMES("app\0--password\0the horse\0-v", "app --password *** -v");
    BECOMES("sh\0-c\0HF_TOKEN=abc app --api-key xyz -v", "sh -c HF_TOKEN=***");
    BECOMES("sh\0-c\0app --api-key xyz uvw -v", "sh -c app --api-key *** *** -v");
    BECOMES("app\0hf_abcdefghijklmnopqrstuvwx", "app ***");
    BECOMES("app\0--max-tokens\0009\0--tokenizer=x", "app --max-tokens 9 --tokenizer=x");
    BECOMES("app\0--api-key\0one\0two\0--port\00080", "app --api-key *** *** --port 80");
    BECOMES("app\0--api-keys=one\0two\0serve.py", "app --api-keys=*** *** serve.py");
    BECOMES("app\0--key\0one\0--use-auth\0--dbpass\0x", "app --key *** --use-auth --dbpass ***");
    BECOMES("app\0--hf-token\0abc\0model", "app --hf-token *** model");
    BECOMES("curl\0-H\0Authorization: Bearer abc\0x", "curl -H Authorization: Bearer *** x");
    BECOMES("curl\0-u\0me:horse\0x", "curl -u me:*** x");
    BECOMES("python\0-u\0app.py\0--eos-token\0</s>", "python -u app.py --eos-token </s>");
}

Test(secrets, in_printed_commands) {
    BECOMES("Command '['app', '--token', 'abc', '-v']' died",
            "Command '['app', '--token', '***', '-v']' died");
    BECOMES("[\"--api-key\",\"one\",\"two\",\"-v\"]", "[\"--api-key\",\"***\",\"***\",\"-v\"]");
    BECOMES("(b'--password', b'a b', b'x')", "(b'--password', b'***', b'x')");
    BECOMES("[serve, --token, abc1, -v]", "[serve, --token, ***, -v]");
    BECOMES("[serve, --api-key, abc1, def2, -v]", "[serve, --api-key, ***, ***, -v]");
    STAYS("use one of --password, -p, or env");
    STAYS("pass --token, otherwise log in");
    BECOMES("['--token=abc', 'x']", "['--token=***', 'x']");
    BECOMES("app --api-key one hunter2 exited with 1", "app --api-key *** *** exited with 1");
}

Test(secrets, in_headers) {
    BECOMES("401 with Authorization: Bearer abc for x", "401 with Authorization: Bearer *** for x");
    BECOMES("sent bearer abc.def, got 401", "sent bearer ***, got 401");
    BECOMES("Proxy-Authorization: Basic bWU6aG9yc2U= ok", "Proxy-Authorization: Basic *** ok");
    BECOMES("sent Basic bWU6aG9yc2U= twice", "sent Basic *** twice");
    BECOMES("Authorization: SSWS hunter2 failed", "Authorization: *** *** failed");
    BECOMES("Authorization: Digest username=\"me\", response=\"abc\" ok",
            "Authorization: Digest ***\", response=\"***\" ok");
    BECOMES("Cookie: a=one; b=two was refused", "Cookie: ***; b=*** was refused");
    BECOMES("X-Api-Key: horse\r\nHost: x", "X-Api-Key: ***\r\nHost: x");
    BECOMES("b'Authorization: Bearer abc\\r\\nX-Api-Key: horse\\r\\nHost: x'",
            "b'Authorization: Bearer ***\\r\\nX-Api-Key: ***\\r\\nHost: x'");
    BECOMES("'Authorization: Bearer abc\\nX-Api-Key: horse'",
            "'Authorization: Bearer ***\\nX-Api-Key: ***'");
    BECOMES("[(b'x-api-key', b'hunter2')]", "[(b'x-api-key', b'***')]");
}

Test(secrets, in_json_and_reprs) {
    BECOMES("login(token='abc')", "login(token='***')");
    BECOMES("{'Authorization': 'Bearer abc', 'n': 1}", "{'Authorization': '***', 'n': 1}");
    BECOMES("{\"apiKey\":\"a\\\"b c\",\"n\":1}", "{\"apiKey\":\"***\",\"n\":1}");
    BECOMES("{\\\"password\\\": \\\"a b\\\", \\\"n\\\": 1}",
            "{\\\"password\\\": \\\"***\\\", \\\"n\\\": 1}");
    BECOMES("Namespace(api_key=['one', 'two'], port=80)", "Namespace(api_key=***, port=80)");
    BECOMES("get(auth=('me', 'a)b'), n=1)", "get(auth=***, n=1)");
    BECOMES("secret=SecretStr('a b') n=1", "secret=*** n=1");
    BECOMES("environ['MY_TOKEN'] = 'abc'", "environ['MY_TOKEN'] = '***'");
    BECOMES("<Password>horse</Password>", "<Password>***</Password>");
    BECOMES("password=a&b;c'd next", "password=*** next");
    BECOMES("api_key: str = 'abc'", "api_key: str = '***'");
    BECOMES("\033[36mtoken\033[0m=\033[1;35mabc\033[0m",
            "\033[36mtoken\033[0m=\033[1;35m***\033[0m");
    BECOMES("\033[1mpassword:\033[0m horse", "\033[1mpassword:\033[0m ***");
    BECOMES("Authorization: \033[1mBearer\033[0m \033[1mabc",
            "Authorization: \033[1mBearer\033[0m \033[1m***");
    BECOMES("password=ab\\r\\ncd9", "password=***");
    BECOMES("password: 1234", "password: ***");
}

Test(secrets, in_urls_and_connection_strings) {
    BECOMES("https://me:horse@example.org/a@b", "https://***@example.org/a@b");
    BECOMES("postgres://me:a/b@db:5432/x is down", "postgres://***@db:5432/x is down");
    BECOMES("postgres://app.rw:123/abcd@db:5432/x", "postgres://***@db:5432/x");
    BECOMES("postgres://me@example.org:a/b@db/x", "postgres://***@db/x");
    BECOMES("https:\\/\\/me:horse@host\\/x", "https:\\/\\/***@host\\/x");
    STAYS("https:\\/\\/example.org:8080\\/@scope\\/package");
    BECOMES("git+ssh://git@example.org:a/b.git@v1", "git+ssh://***@example.org:a/b.git@v1");
    BECOMES("me:\\horse@tcp(db:3306)/x", "me:***@tcp(db:3306)/x");
    BECOMES("redis://:a/b@c#d@cache/0", "redis://***@cache/0");
    BECOMES("amqp://me:12/ab@example.org", "amqp://***@example.org");
    BECOMES("https://abc@example.org:8/x", "https://***@example.org:8/x");
    BECOMES("me:horse@tcp(db:3306)/x", "me:***@tcp(db:3306)/x");
    BECOMES("via me:hunter2@proxy.example.org", "via me:***@proxy.example.org");
    BECOMES("Server=x;Pwd=a b;Uid=me", "Server=x;Pwd=***;Uid=me");
    BECOMES("Server=x;Pwd={a;b=c};Uid=me", "Server=x;Pwd=***;Uid=me");
    BECOMES("AccountName=x;AccountKey=a/b+c==;Suffix=y", "AccountName=x;AccountKey=***;Suffix=y");
    BECOMES(
        "/o?X-Amz-Credential=a%2Fb&X-Amz-Expires=60&X-Amz-Signature=abc&X-Amz-Security-Token=d",
        "/o?X-Amz-Credential=***&X-Amz-Expires=60&X-Amz-Signature=***&X-Amz-Security-Token=***");
    BECOMES("/o?Expires=1&Signature=a~b__ failed", "/o?Expires=1&Signature=*** failed");
    BECOMES("'/o?X-Goog-Signature=abc'", "'/o?X-Goog-Signature=***'");
    BECOMES("/o?sv=2024&amp;sig=a%2Bb%3D&amp;sp=r", "/o?sv=2024&amp;sig=***&amp;sp=r");
    BECOMES("/v1?key=abc", "/v1?key=***");
    BECOMES("next=%2Fo%3Faccess_token%3Dabc", "next=%2Fo%3Faccess_token%3D***");
}

Test(secrets, by_their_shape) {
    BECOMES("bad -----BEGIN RSA PRIVATE KEY-----\nabc\ndef\n-----END RSA PRIVATE KEY----- here",
            "bad -----BEGIN RSA PRIVATE KEY-----***-----END RSA PRIVATE KEY----- here");
    BECOMES("key=-----BEGIN PRIVATE KEY-----\nabc", "key=-----BEGIN PRIVATE KEY-----***");
    BECOMES("secret: -----BEGIN PRIVATE KEY-----\nabc", "secret: -----BEGIN PRIVATE KEY-----***");
    BECOMES("job-hf_abcdefghijklmnopqrstuvwx.", "job-***.");
    BECOMES("a\\nsk-abcdefghijklmnopqrstuvwx b", "a\\n*** b");
    BECOMES("(eyJabcdefghijklmnopqr.eyJabc.def-g)", "(***)");
    BECOMES("Invalid token: hunter2", "Invalid token: ***");
    BECOMES("the password is hunter2", "the password is ***");
    BECOMES("API key: horse", "API key: ***");
    BECOMES("with token q7Xp2LmZ9r again", "with token *** again");
}

#define LONG                                                                                       \
    "0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 012345678"

Test(secrets, cut_short_with_their_text) {
    BECOMES(LONG " 0123456789 https://me:hor", LONG " 0123456789 https://***");
    BECOMES(LONG " 0123456789 0123456789 hf_aBcDef", LONG " 0123456789 0123456789 ***");
    STAYS(LONG " 0123456789 has no hf_device_map");
    STAYS(LONG " 0123456789 forward pass: 16384MiB");
    STAYS(LONG " 0123456789 http://node:8000");
}

Test(secrets, that_an_older_release_left) {
    BECOMES("with Authorization: *** horse for x", "with Authorization: *** *** for x");
    BECOMES("['--token'***'abc', '-v']", "['--token'***'***', '-v']");
    BECOMES("--api-key *** hunter2 failed", "--api-key *** *** failed");
    BECOMES("{'password': '***'abc', 'n': 1}", "{'password': '***'***', 'n': 1}");
    BECOMES("Cookie: ***; b=two", "Cookie: ***; b=***");
    BECOMES("api_key=*** 'two', 'three'], n=1", "api_key=*** '***', '***'], n=1");
    BECOMES("secret: *** PRIVATE KEY----- abc", "secret: *** PRIVATE KEY-----***");
}

Test(secrets, are_not_seen_in_ordinary_text) {
    STAYS("KeyError: 'label'");
    STAYS("max tokens: 4096, max_new_tokens=512, --max-num-batched-tokens 8192");
    STAYS("Missing key(s) in state_dict: \"layer1.0.conv1.weight\", \"fc.bias\".");
    STAYS("Unexpected key: model.layers.17.self_attn.k_proj.weight");
    STAYS("missing_keys=['lm_head.weight'], keys: ['input_ids'], sorted(key=len), key='label'");
    STAYS("forward pass: out of memory; backward pass: 16384MiB; pass=2; key: layer_1.");
    STAYS("weight_key=layers.0.weight, and `token=False` in the signature: (4096)");
    STAYS("token 17");
    STAYS("token=17 token: 128000 first token: 35.2ms per_token=0.5");
    STAYS("key_proj key_proj:fp16 key_states=torch.float16 num_key_value_heads=8");
    STAYS("eos_token='</s>', pad_token_id=0, token_type_ids=None, use_auth_token=True, token=None");
    STAYS("Expected query, key, and value to have the same dtype, but got key.dtype: c10::Half");
    STAYS("key bfloat16 and dispatch key AutogradCUDA, DispatchKey::CUDA, key Qwen2ForCausalLM");
    STAYS("argument --api-key: expected one argument; --token is required");
    STAYS("Authorization failed: Bearer token is missing. Basic authentication is off");
    STAYS("Invalid credentials: could not log in; password_file=/run/x; bypass=yes monkey: Bob");
    STAYS("incompatible signature: (Tensor, int) -> Tensor; sig=11; ['password', 'email']");
    STAYS("hf_hub_download_with_retry sk-learn-pipeline-stage-2 ASIA_PACIFIC_REGION_NAME");
    STAYS("http://localhost:8000/@me https://example.org:443/a@b hf://org/model@main");
    STAYS("docker://registry:5000/app@sha256:abc tcp://[::1]:80/a@b aten::add@model.py");
    STAYS("request 3f2504e0-4f89-41d3-9a0c-0305e82c3301 expandable_segments:True");
    STAYS("-----BEGIN PUBLIC KEY----- abc -----END PUBLIC KEY-----");
}

static const char *const hard_parts[] = {
    "key=", "key='",    "key=[",   "://", "a://b:", "a:",    "a@",
    "hf_",  "-",        "\\",      " ",   "&a",     "--key", "Cookie:",
    "pwd=", ";",        "'",       "\"",  "Basic ", "-u ",   ",",
    "***",  "<key>",    "Bearer ", "a",   "A",      "1",     "\n",
    "",     "-----END", "key ",    "=",   "/",      "b'",    "PRIVATE KEY-----"};

// The empty part stands for a NUL.
static size_t add_part(char *text, size_t length, size_t size, const char *part) {
    do
        text[length++] = *part;
    while (length < size && *part && *++part);
    return length;
}

static void check_order(void *context, const char *begin, const char *end) {
    const char **last = context;
    if (begin < last[0] || end <= begin || end > last[1])
        abort();
    last[0] = end;
}

// Each text fills a block of its own, so that a sanitizer sees any read past it.
Test(secrets, are_found_in_order_and_inside_any_text) {
    uint64_t state = 1;
    for (size_t round = 0; round < 50000; round++) {
        size_t size = 1 + round % 160;
        char *text = malloc(size);
        for (size_t length = 0; length < size;) {
            state = state * 6364136223846793005U + 1;
            length = add_part(text, length, size, hard_parts[(state >> 33) % GT_COUNT(hard_parts)]);
        }
        gt_find_secrets(text, size, check_order, (const char *[]){text, text + size});
        free(text);
    }
}

// A quadratic search would take many seconds for one of these.
Test(secrets, are_searched_in_linear_time) {
#ifdef __SANITIZE_ADDRESS__
    cr_skip_test("a sanitizer's own checks take most of the time");
#endif
    static const char *const beginnings[] = {"", "password=", "key", "://"};
    static char text[1 << 18];
    for (size_t i = 0; i < GT_COUNT(hard_parts) * GT_COUNT(beginnings); i++) {
        const char *part = hard_parts[i / GT_COUNT(beginnings)];
        size_t length = add_part(text, 0, sizeof text, beginnings[i % GT_COUNT(beginnings)]);
        while (length < sizeof text)
            length = add_part(text, length, sizeof text, part);
        clock_t began = clock();
        gt_find_secrets(text, sizeof text, NULL, NULL);
        cr_expect_lt(clock() - began, 2 * CLOCKS_PER_SEC, "%s", part);
    }
}

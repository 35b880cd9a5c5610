"""Places in which a secret can stand, each with § for it, and harmless text that resembles them.

Values are made at run time, so that no scanner takes this file for a leak.
`python -m tests.text.secret_shapes` prints the cases for benchmarks/score_scrubber.py.
"""

import json
import random
import string


def generated(length, alphabet=string.ascii_letters + string.digits, seed=0):
    return "".join(random.Random(f"{length} {seed}").choices(alphabet, k=length))


def lines(text):
    return [line.replace("⏎", "\n") for line in text.strip().split("\n")]


HEX = "0123456789abcdef"
UUID = "-".join(generated(size, HEX, seed) for seed, size in enumerate((8, 4, 4, 4, 12)))
KEYS = [generated(20), generated(32, HEX), generated(18) + "/" + generated(19) + "+x==", generated(43, seed=1)]
PASSWORDS = ["Tr0ub4" + "dor&3", "Winter" + "2031!", "hunter" + "22", "s3cr3t" + "-Pa55", "blue-Otter" + "-42", KEYS[0]]
WORD = "sword" + "fish"

# Even a plain word is a password here.
SURE = lines(r"""
DB_PW=§
PGPASSWORD=§ psql -h db
MYSQL_PWD=§ mysql shop
export SMTP_PASS='§'
$env:DB_PASSWORD = "§"
set "ADMIN_PASSWORD=§"
setx DB_PASSWORD §
setx /M DB_PASSWORD "§"
set -gx DB_PASSWORD §
ENV DB_PASSWORD §
ARG DB_PASSWORD=§
spring.datasource.password=§
mvn -Ddb.password=§ verify
helm install db --set auth.rootPassword=§
terraform apply -var 'db_password=§'
db_pass: §
const dbPassword: string = "§";
'password' => '§',
<password>§</password>
<add key="DbPassword" value="§" />
<property name="password">§</property>
<key>password</key>⏎<string>§</string>
- name: DB_PASSWORD⏎  value: §
{"name": "DB_PASSWORD", "value": "§"}
ParameterKey=DBPassword,ParameterValue=§
variable "db_password" {⏎  default = "§"⏎}
define('DB_PASSWORD', '§');
os.getenv("DB_PASSWORD", "§")
process.env.DB_PASSWORD || '§'
source.setPassword("§");
[Environment]::SetEnvironmentVariable("DB_PASSWORD", "§", "User")
requests.get(url, auth=("ana", "§"))
smtp.login("ana", "§")
new NetworkCredential("ana", "§")
Server=db;Uid=sa;Pwd=§;
app:§@tcp(db:3306)/shop
jdbc:oracle:thin:scott/§@db:1521/x
amqp://app:§@queue:5672
db:5432:shop:app:§
CREATE USER app WITH PASSWORD '§';
alter role app password '§'
PASSWORD '§'
CREATE LOGIN app WITH PASSWORD = N'§';
CREATE USER 'app'@'%' IDENTIFIED BY '§';
ALTER USER root IDENTIFIED WITH mysql_native_password BY '§';
SET PASSWORD FOR 'app'@'%' = '§';
requirepass §
redis-cli config set requirepass §
redis-cli -h cache -a § ping
sqlcmd -S db -U sa -P § -Q "select 1"
sqlcmd -P §
mysql -uroot -p§ shop
mysqladmin -u root password '§'
mongodump -u app -p § --out dump
az login --service-principal -u app -p § --tenant t
docker login -u ana \⏎  -p § registry.example.com
ldapsearch -x -D cn=admin -w § -b dc=shop
keytool -list -storepass § -keystore a.jks
openssl pkcs12 -export -passout pass:§
openssl enc -aes-256-cbc -k § -in a
ssh-keygen -t ed25519 -N '§' -f id
gpg --batch --passphrase § -d a.gpg
zip -P § a.zip a
7z x -p§ a.7z
htpasswd -bc .htpasswd ana §
htpasswd -nb ana §
rabbitmqctl add_user app §
smbclient //box/share -U ana%§
sqlplus scott/§
curl -su ana:§ localhost
http -a ana:§ localhost
wget --http-password=§ localhost
nmcli dev wifi connect Home password §
security add-generic-password -a ana -s shop -w §
ConvertTo-SecureString "§" -AsPlainText -Force
echo § | docker login --password-stdin
echo "§" | sudo -S make install
printf '%s' '§' | wrangler secret put X
echo 'ana:§' | chpasswd
docker login -u ana --password-stdin <<< "§"
gh secret set X --body §
gh secret set X -R a/b -b"§"
aws ssm put-parameter --name /shop/db/password --value § --type SecureString
dotnet user-secrets set "Db:Password" "§"
git config --global sendemail.smtpPass §
mc alias set local http://localhost:9000 admin §
the password is "§"
Passwort: §
""")

FOR_PASSWORDS = lines(r"""
the password for the staging database is §, so use that
I changed the admin password to § yesterday
log in as admin with password § and look
use § as the password
pw is §
pw: § thanks
user ana, pass §
creds are admin / §
the wifi password's §
my password (§) no longer works
la contraseña es §
密码是§，请登录
| password | § |
**Password:** §
net user ana § /add
CREATE USER app IDENTIFIED BY §;
influx -username ana -password §
anytool -u ana -p § sync
kubectl create secret generic db --from-literal=x=§
fly secrets set DATABASE=§
vault kv put secret/shop db=§
az keyvault secret set --vault-name v --name db --value §
pulumi config set --secret db §
anytool --user ana:§ sync
enable secret 0 §
Error: authentication failed (password=§)
page.getByLabel('Password').fill('§')
<wsse:Password Type="text">§</wsse:Password>
UPDATE users SET password = crypt('§', gen_salt('bf'))
ACL SETUSER ana on >§
glab variable set DEPLOY_TOKEN -v §
- key: API_TOKEN⏎  sync: false⏎  value: §
""")

FOR_KEYS = lines(r"""
setx API_KEY §
ENV TOKEN §
name: API_TOKEN⏎value: §
value: §⏎name: API_TOKEN
{"key": "STRIPE_KEY", "value": "§"}
launchctl setenv OPENAI_API_KEY §
npm config set //registry.example.com/:_authToken §
aws configure set aws_secret_access_key §
heroku config:set SESSION_SECRET=§
netlify env:set MAPS_KEY §
ngrok config add-authtoken §
vault login §
cargo login §
dotnet nuget push a.nupkg -k §
gh auth login --with-token <<< §
gh auth login --with-token <<EOF⏎§⏎EOF
echo § > ~/.vault-token
echo -n § | base64
aws secretsmanager create-secret --name a --secret-string §
az storage blob list --account-key §
tailscale up --authkey §
deploy --client-secret §
deploy --key §
PRIVATE-TOKEN: §
Ocp-Apim-Subscription-Key: §
curl -H "X-Auth-Key: §" localhost
Authorization: SSWS §
headers.set("Authorization", "Bearer §")
req.Header.Set("X-Api-Key", "§")
curl -b "sid=§" localhost
https://example.com/f?code=§&x=1
https://example.com/cb#access_token=§&x=1
https://example.com/blob?sv=1&sig=§
"auth": "§"
client-key-data: §
api_key:⏎  §
token: >-⏎  §
apiKey := "§"
TOKEN ?= §
AZURE_DEVOPS_PAT=§
AUTH_SALT=§
jwt.sign(claims, "§")
kind: Secret⏎data:⏎  url: §
here's my key: §
here is the token for staging: §
Here's the API key:⏎§
rotate the client secret to §
§ is the new token
use token § for now
Incorrect API key provided: §.
invalid token '§'
""")

BY_LOOK = [
    "sb_" + "secret_" + generated(22) + "_" + generated(8),
    "acme_" + "sk_" + generated(32, HEX),
    "shop_" + "live_" + generated(24),
    "pscale_" + "pw_" + generated(40),
    "dp." + "st.dev." + generated(40),
    "re_" + generated(33),
    generated(40),
    generated(3) + "8Q" + "~" + generated(34),
    "$2b" + "$12$" + generated(53),
]

_HARMLESS = lines(r"""
scp a user@host.example.com:app
rsync -av dist/ deploy@web.example.com:www/shop
scp -r build ana@box.example.com: && sftp ana@box.example.com
ssh -i ~/.ssh/id_ed25519 -p 2222 ana@box.example.com
git clone ana@code.example.com:team/shop.git
token: uint256
function transfer(token: address, amount: uint256, secret: bytes32)
password: Option<String>, token: Vec<u8>, key: [u8; 32], secret: Uint8Array
password: z.string().min(8)
password = models.CharField(max_length=128)
password VARCHAR(255) NOT NULL, token CHAR(64)
const token = await getToken(); const apiKey = process.env.API_KEY
token = tokens[0]; secret = base64.b64decode(raw); password = form.password.data
this.password = password; user.password = hashedPassword
if (password === confirmPassword) return
token: ERC20, secret: OAuth2Token
max_tokens: 4096, input_tokens=1200, token_type: Bearer
tokenizer = "cl100k_base"; eos_token = "</s>"; pad_token="[PAD]"
PASSWORD_MIN_LENGTH=12 TOKEN_TTL=3600 SECRET_NAME=prod-db-2
PasswordAuthentication no
secretName: tls-cert-2024
secretKeyRef:⏎  name: db⏎  key: password
- name: API_TOKEN⏎  valueFrom:⏎    secretKeyRef:
- name: LOG_LEVEL⏎  value: debug2
- name: API_TOKEN⏎  value: ${{ secrets.API_TOKEN }}
id-token: write
persist-credentials: false
credentials: 'include'
key: v1-deps-{{ checksum "package.json" }}
cache_key = "user:42:profile"; sort_key=created_at
<li key={item.id}> and <input type="password" name="password" />
<label for="password">Password</label>
{"password": "Password is required", "token": null}
getByLabel("Password").fill(password)
fields = ["password", "email", "token", "username"]
echo $TOKEN | docker login --password-stdin
echo "$GH_TOKEN" | gh auth login --with-token
cat token.txt | gh auth login --with-token
echo "checking" | grep token
echo ".env" >> .gitignore && echo done > secrets.log
gh secret set API_KEY < key.txt
gh secret set API_KEY --body "$API_KEY"
gh pr create --body "Rotate the token"
gh secret list --repo shop/api2
kubectl get secret db-creds-2 -o yaml
kubectl create secret generic db --from-file=key=./key.pem
docker build --secret id=npmrc,src=.npmrc .
docker run -u root -p 8080:80 -w /app node20
docker login -u ana and then run -p 80:80
ssh -p2222 box; mkdir -p build2; cargo test -p core2; grep -P 'a1b2+'
psql -U app -p 5432 -h db -w shop
mysql -u root -p -h db -P 3306
sqlcmd -S db -E -Q "select 1"
setx PATH C:\tools
ENV NODE_ENV production
ENV TOKEN $TOKEN
export TOKEN=$(gh auth token)
export GITHUB_TOKEN before you run it
Set API_KEY in your shell, and set DB_PASSWORD too.
set the password to something stronger
The password is stored in 1Password.
The password is hashed with argon2id, and the token is base64url.
The password must be at least 12 characters.
the token is valid for 24h and the secret is rotated every 90d
The key is to keep it simple. The secret is good tests.
The password reset bug was fixed in commit 3fa9c1e
the password field is `passwordConfirm`
Use a token bucket. Pass --token to override it.
Use --password instead of -p
all tests pass: 128 passed
tests pass on python3.12, and the second pass is x86_64 only
make it pass test_login2 first
pin numpy==1.26.4 and pin node20
Users are identified by email, and rows by 'id'.
--- PASS: TestE2E_RewindToCheckpoint (1.2s)
passed=12 bypass=true compass: north2
Unexpected token '<' in JSON at position 0
SyntaxError: Unexpected token 'export'
KeyError: 'access_token'
FATAL: password authentication failed for user "app2"
Access denied for user 'root'@'localhost' (using password: YES)
src/auth/token.ts:42:7 and lib/password.py:118
"jsonwebtoken": "^9.0.2", "next-auth": "5.0.0-beta.4", "js-tokens": "4.0.0"
ssh-keygen -t ed25519 -N "" -f key
openssl rand -hex 32 && openssl req -key server.key -passin env:PASS
--key-name deploy2 --token-file /run/token --private-key ~/.ssh/id_rsa
API_KEY=your_api_key_here TOKEN=<token> SECRET=xxxxxxxx PASSWORD=********
Authorization: Bearer <token>
PRIMARY KEY (id), FOREIGN KEY (user_id2)
AbstractSingletonProxyFactoryBean2FactoryImpl and useOAuth2PKCEAuthorizationCodeFlowV2
design token: color-primary-500
author: ana2031, keyboard: us-intl2, design: v2
https://example.com/docs/webhooks/verifying-webhook-signatures-v2
zip -r out.zip dist and unzip -p a.zip b
existingSecret: postgres-creds-v2
79 pass⏎@shop/cli:test: 1 fail
Now pass `initialSelectedId` to the list
""")
HARMLESS = [
    *_HARMLESS,
    f"Session: {UUID}",
    f"idempotency_key: {UUID}",
    f"integrity sha512-{generated(86)}==",
    f"https://docs.example.com/document/d/{generated(44)}/edit",
    f"ssh-ed25519 AAAAC3NzaC1lZDI1NTE5{generated(48)}",
    f"request id: req_{generated(32)}, customer cus_{generated(14)}, call toolu_{generated(24)}",
    f"token address: 0x{generated(40, HEX)}",
    f"the token fix is in commit {generated(40, HEX)}",
    f"example.com/mod v1.2.0 h1:{generated(43)}=",
    f"gpg --recv-keys {generated(16, HEX).upper()}",
]


def cases():
    """Returns each place with each value that fits it."""
    groups = ((SURE, [WORD, *PASSWORDS]), (FOR_PASSWORDS, PASSWORDS), (FOR_KEYS, KEYS), (["try § now"], BY_LOOK))
    return [(place, value) for places, values in groups for place in places for value in values]


if __name__ == "__main__":
    for place, value in [*cases(), *((text, None) for text in HARMLESS)]:
        print(json.dumps({"text": place.replace("§", value or ""), "secret": value}))

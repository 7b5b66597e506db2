package config

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"sven/agent/provider"
	"sven/tools/spelling"
)

// Choice is a model with all its settings worked out.
type Choice struct {
	provider.Settings
	Vendor provider.Vendor
	// Via is the entry of providers that leads to it, or else the driver.
	Via string
}

// Spec names the choice in a way that Choose reads back.
func (c Choice) Spec() string { return c.Via + "/" + c.Name }

// OwnServer tells whether requests go elsewhere than to a vendor's public service, so that the catalogue does not say what is on offer.
func (c Choice) OwnServer() bool {
	return c.Vendor.Local || !sameAddress(c.Address(), c.Vendor.BaseURL)
}

// Choose works out the model that a spec names. An empty spec means $SVEN_MODEL, then Akvan's variables, then the configuration.
func (c *Config) Choose(spec string, getenv func(string) string) (Choice, error) {
	m := c.configured(getenv)
	spec = strings.TrimSpace(cmp.Or(spec, getenv("SVEN_MODEL")))
	if spec == "" {
		id, name := akvanChoice(m.Provider, getenv)
		return c.choice(m, id, name, getenv)
	}
	if id, name, ok := c.cutProvider(spec); ok {
		return c.choice(m, id, name, getenv)
	}
	chosen, err := c.choice(m, m.Provider, spec, getenv)
	if _, listed := c.Providers[m.Provider].Models[spec]; err != nil || spec == m.Name || listed {
		return chosen, err
	}
	if err := c.refuseMisspeltProvider(chosen); err != nil {
		return Choice{}, err
	}
	if chosen.OwnServer() {
		return chosen, nil
	}
	id, found := provider.Find(spec)
	if !found || id == chosen.Provider || catalogued(chosen.Provider, spec) {
		return chosen, nil
	}
	other, err := c.choice(m, id, spec, getenv)
	if other.KeySource == "" && len(provider.Catalogue(chosen.Provider)) == 0 {
		return chosen, nil // it may well be offered there too, and only there is it of use
	}
	return other, err
}

// refuseMisspeltProvider looks at a spec that has been taken for a model's name. Resellers put a maker before the slash, whose name may be close to a provider's.
func (c *Config) refuseMisspeltProvider(taken Choice) error {
	first, _, hasSlash := strings.Cut(strings.ToLower(taken.Name), "/")
	if !hasSlash && taken.OwnServer() { // which may well have a mixtral
		return nil
	}
	isMaker := func(l provider.Listing) bool { return strings.HasPrefix(strings.ToLower(l.ID)+"/", first+"/") }
	for _, id := range c.ProviderIDs() {
		if len(id) >= spelling.Distinctive && spelling.Nearly(first, strings.ToLower(id)) && !slices.ContainsFunc(provider.Catalogue(taken.Provider), isMaker) {
			return fmt.Errorf("there is no provider %q; did you mean %s? If %s has a model of that name, write %s",
				first, printable(id), printable(taken.Via), printable(taken.Spec()))
		}
	}
	return nil
}

// akvanChoice lays Akvan's variables over the default provider. Alone, its model cannot be meant for one that Akvan lacked.
func akvanChoice(usual string, getenv func(string) string) (id, name string) {
	id = strings.TrimSpace(getenv("AKVAN_PROVIDER"))
	if id == "" && !slices.Contains([]string{"openrouter", "deepseek", "akvan", "openai-codex"}, strings.ToLower(usual)) {
		return usual, ""
	}
	return cmp.Or(id, usual), strings.TrimSpace(getenv("AKVAN_MODEL"))
}

// Usual gives a provider with its own model: the configured one only if that was meant for it.
func (c *Config) Usual(id string, getenv func(string) string) (Choice, error) {
	return c.Try(c.Switch(id, getenv), getenv)
}

func catalogued(vendor, name string) bool {
	return slices.ContainsFunc(provider.Catalogue(vendor), func(l provider.Listing) bool { return l.ID == name })
}

// cutProvider splits a spec at the first slash that follows a provider.
func (c *Config) cutProvider(spec string) (id, name string, ok bool) {
	for i, r := range spec + "/" {
		if r != '/' {
			continue
		}
		if c.isProvider(spec[:i]) {
			return spec[:i], spec[min(i+1, len(spec)):], true
		}
		for _, alias := range slices.Sorted(maps.Keys(c.Providers)) {
			if strings.EqualFold(alias, spec[:i]) {
				return alias, spec[min(i+1, len(spec)):], true
			}
		}
	}
	return "", "", false
}

// choice gives a provider's model, or its usual one if name is empty. m is the model section.
func (c *Config) choice(m Model, id, name string, getenv func(string) string) (Choice, error) {
	if !c.isProvider(id) {
		path := "model.provider"
		if id != c.Model.Provider {
			path = "AKVAN_PROVIDER"
		}
		return Choice{}, c.faultAt(path, fmt.Sprintf("%q is unknown; use one of %s", id, c.providerNames()))
	}
	if _, isAlias := c.Providers[id]; !isAlias {
		id = strings.ToLower(id)
	}
	alias := c.Providers[id]
	vendor, ok := provider.Lookup(strings.ToLower(cmp.Or(alias.Driver, id)))
	if !ok {
		return Choice{}, c.faultAt("providers."+printable(id), "needs a name that is one of these drivers: "+new(Config).providerNames())
	}

	// The entry of providers refines a model section written for another provider, and is refined by one written for it.
	under, over := Model{Endpoint: alias.Endpoint, Tuning: alias.Tuning}, m
	if !sameProvider(id, m.Provider) {
		under, over = m.forProvider(id), under
		if name == "" && suits(m.Name, id, alias, vendor) {
			name = m.Name
		}
	} else {
		name = cmp.Or(name, m.Name)
	}
	if vendor.DefaultModel == id+"/"+name && name != m.Name {
		name = vendor.DefaultModel // openrouter/auto is a model's whole name
	}
	if name == "" && len(alias.Models) == 1 {
		name = slices.Collect(maps.Keys(alias.Models))[0]
	}
	m = under.overlaid(over.named(name))
	m.Name = cmp.Or(m.Name, m.AzureDeployment, vendor.DefaultModel)
	m = defaultModel().overlaid(m).overlaid(Model{Tuning: alias.Models[m.Name]})
	chosen := Choice{Settings: m.settings(vendor.ID, getenv), Vendor: vendor, Via: id}
	c.findKey(&chosen)
	return chosen, nil
}

// suits tells whether the configured model's name can serve for another provider.
func suits(name, id string, alias Provider, vendor provider.Vendor) bool {
	if _, listed := alias.Models[name]; name == "" || len(alias.Models) > 0 {
		return listed
	}
	return vendor.DefaultModel == "" || alias.BaseURL != "" && id != vendor.ID || vendor.BaseURL != "" && catalogued(vendor.ID, name)
}

func (m Model) settings(driver string, getenv func(string) string) provider.Settings {
	return provider.Settings{
		Provider: driver, Name: m.Name,
		APIKey: m.APIKey, APIKeyEnv: m.APIKeyEnv, BaseURL: m.BaseURL,
		AzureResource: m.AzureResource, AzureDeployment: m.AzureDeployment, AzureAPIVersion: m.AzureAPIVersion, AWSRegion: m.AWSRegion,
		MaxTokens: m.MaxTokens, MaxOutputTokens: m.MaxOutputTokens, MaxInputTokens: m.MaxInputTokens,
		Temperature: m.Temperature, Effort: m.Effort,
		Cache: provider.Cache{
			SystemPrompt: *m.CacheSystemPrompt, Tools: *m.CacheTools, Conversation: *m.CacheConversation, Extended: *m.ExtendedCacheTime,
		},
		IdleTimeout:       time.Duration(m.IdleTimeoutSecs) * time.Second,
		DriverOptions:     m.DriverOptions.json(),
		MockResponsesFile: cmp.Or(getenv("SVEN_MOCK_RESPONSES"), m.MockResponsesFile),
		Getenv:            getenv,
	}
}

func defaultModel() Model {
	on := new(true)
	return Model{Tuning: Tuning{
		CacheSystemPrompt: on, CacheTools: on, CacheConversation: on, CacheImages: on, CacheToolResults: on, ExtendedCacheTime: new(false),
	}}
}

// configured gives the model section, with a provider from the environment if it names none.
// A configured key or URL is never handed to a provider found that way.
func (c *Config) configured(getenv func(string) string) Model {
	m := c.Model
	if m.Provider == "" && m.Endpoint == (Endpoint{}) {
		m.Provider = cmp.Or(strings.TrimSpace(getenv("AKVAN_PROVIDER")), firstWithKey(getenv))
	}
	m.Provider = cmp.Or(m.Provider, "openrouter")
	return m
}

// firstWithKey gives the first vendor that works with nothing but its variable, or else the first that needs a model's name too.
func firstWithKey(getenv func(string) string) (id string) {
	for _, vendor := range provider.Vendors() {
		variable := keyVariable(vendor, getenv)
		// A token such as HF_TOKEN is for a whole account, and is set by people who never meant it for a model.
		general := strings.HasSuffix(variable, "_TOKEN") || vendor.SignIn == provider.SignInAWS
		switch {
		case general || vendor.NeedsBaseURL || vendor.ID == "azure" || variable == "":
		case vendor.DefaultModel != "":
			return vendor.ID
		case id == "":
			id = vendor.ID
		}
	}
	return id
}

// forProvider drops all that was meant for m's own provider.
func (m Model) forProvider(id string) Model {
	for _, f := range fieldsOf(reflect.TypeFor[Model]()) {
		if f.is("bound") {
			reflect.ValueOf(&m).Elem().FieldByIndex(f.Index).SetZero()
		}
	}
	m.Provider = id
	return m
}

// named gives m another model, if name is not empty. Azure would go on serving the old one's deployment.
func (m Model) named(name string) Model {
	if name != "" && m.Name != "" && name != m.Name {
		m.AzureDeployment = ""
	}
	m.Name = cmp.Or(name, m.Name)
	return m
}

// overlaid gives m with every field that is set in over.
func (m Model) overlaid(over Model) Model {
	if over.APIKeyEnv != "" {
		m.APIKey = "" // it would win over the variable
	}
	from, to := reflect.ValueOf(&over).Elem(), reflect.ValueOf(&m).Elem()
	for _, f := range fieldsOf(reflect.TypeFor[Model]()) {
		if value := from.FieldByIndex(f.Index); !value.IsZero() {
			to.FieldByIndex(f.Index).Set(value)
		}
	}
	return m
}

func sameProvider(a, b string) bool { return strings.EqualFold(a, b) }

func (c *Config) isProvider(id string) bool {
	if _, alias := c.Providers[id]; alias {
		return true
	}
	_, driver := provider.Lookup(strings.ToLower(id))
	return driver
}

// ProviderIDs lists the entries of providers, and then the drivers that they do not hide.
func (c *Config) ProviderIDs() []string {
	ids := slices.Sorted(maps.Keys(c.Providers))
	for _, vendor := range provider.Vendors() {
		if _, hidden := c.Providers[vendor.ID]; !hidden {
			ids = append(ids, vendor.ID)
		}
	}
	return ids
}

func (c *Config) providerNames() string {
	return printable(strings.Join(sortedSet(c.ProviderIDs()), ", "))
}

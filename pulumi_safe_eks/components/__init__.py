"""The Pulumi resources. Type tokens and children's logical names are public: changing one replaces a resource."""
